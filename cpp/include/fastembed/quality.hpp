// Scores of a map. The data comes first, and the map second.
#pragma once

#include "quality/neighborhoods.hpp"
#include "quality/procrustes.hpp"
#include "quality/stress.hpp"
