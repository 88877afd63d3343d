// The compiled module, built once for each instruction set.
#include "convert.hpp"

namespace fastembed::bindings {
void register_errors(py::module_&);
void register_threads(py::module_&);
void register_inputs(py::module_&);
void register_pairwise(py::module_&);
void register_pca(py::module_&);
void register_gram(py::module_&);
void register_spectral(py::module_&);
void register_similarities(py::module_&);
void register_mds(py::module_&);
void register_neighbors(py::module_&);
void register_layout(py::module_&);
void register_embedding(py::module_&);
void register_umap(py::module_&);
void register_quality(py::module_&);
void register_isomap(py::module_&);
void register_spectral_embedding(py::module_&);
void register_ordination(py::module_&);
}  // namespace fastembed::bindings

PYBIND11_MODULE(FASTEMBED_MODULE, m) {
  using namespace fastembed::bindings;
  register_errors(m);
  register_threads(m);
  register_inputs(m);
  register_pairwise(m);
  register_gram(m);
  register_pca(m);
  register_spectral(m);
  register_similarities(m);
  register_mds(m);
  register_neighbors(m);
  register_layout(m);
  register_embedding(m);
  register_umap(m);
  register_quality(m);
  register_isomap(m);
  register_spectral_embedding(m);
  register_ordination(m);
}
