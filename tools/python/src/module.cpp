// texkiln._core. Each function converts its arguments, runs one function of the library, and converts the result.
#include "call.h"
#include "conversions.h"
#include "options/array_options.h"
#include "texkiln/bake_images.h"
#include "texkiln/model_file.h"

namespace texkiln::python {
namespace {

using nb::handle;

/// Returns `task()`, computed without the GIL.
template <typename Task>
auto run_job(handle progress, Compute& compute, const Task& task) {
  std::invoke_result_t<Task> result;
  Call(progress, compute).run_task([&] { result = task(); });
  return result;
}

nb::list describe_options(const OptionSet& options) {
  constexpr std::array kKindNames = {"flag", "integer", "number",        "number_list", "choice",
                                     "text", "path",    "path_or_color", "assignment",  "path_assignment"};
  nb::list descriptions;
  for (const Option& option : options.list_options()) {
    descriptions.append(nb::make_tuple(
        to_python(option.get_name()), kKindNames.at(static_cast<std::size_t>(option.kind)), option.traits.is_repeatable,
        to_python(option.placeholder), to_python(option.help), to_python(option.keywords)));
  }
  return descriptions;
}

/// Defines the function `name(options, progress, *arguments)`, and lists its options in `declared_options`.
template <typename Job>
void define_job(nb::module_& module, const char* name, OptionSet (*declare)(Job&),
                nb::object (*run)(Job&, Arguments&, handle progress, const nb::args&)) {
  Job defaults;
  module.attr("declared_options")[name] = describe_options(declare(defaults));
  module.def(
      name,
      [declare, run](handle options, handle progress, const nb::args& values) {
        Job job;
        Arguments arguments;
        arguments.apply_options(declare(job), options);
        return run(job, arguments, progress, values);
      },
      nb::arg("options"), nb::arg("progress").none(), nb::arg("values"));
}

nb::dict to_dictionary(std::vector<NamedImage>& images) {
  nb::dict dictionary;
  for (auto& [name, image] : images) dictionary[to_python(name)] = to_python(to_array(std::move(image)));
  return dictionary;
}

nb::object to_tuple(const Raster& raster) {
  return nb::make_tuple(to_python(raster.triangle_ids), to_python(raster.barycentrics));
}

nb::object run_unwrap_mesh(UnwrapJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  const Array positions = arguments.read_array(values[0]), indices = arguments.read_array(values[1]);
  const UnwrappedMesh mesh = run_job(progress, job.compute, [&] { return unwrap_mesh(positions, indices, job); });
  return nb::make_tuple(to_python(mesh.vertex_map), to_python(mesh.indices), to_python(mesh.uvs),
                        to_python(mesh.warnings));
}

nb::object run_unwrap_model(UnwrapJob& job, Arguments& /*arguments*/, handle progress, const nb::args& values) {
  const auto model = nb::cast<Model>(values[0]);
  const auto scene = std::make_shared<Scene>();
  const Unwrapped unwrapped = run_job(progress, job.compute, [&] {
    *scene = *model.scene;
    return unwrap(*scene, job.options, job.compute);
  });
  return nb::make_tuple(Model{scene, model.source, model.source_inputs}, unwrapped.uv_set,
                        to_python(unwrapped.warnings));
}

nb::object run_rasterize_uv(AtlasJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  const Array uvs = arguments.read_array(values[0]), indices = arguments.read_array(values[1]);
  return to_tuple(run_job(progress, job.compute, [&] { return rasterize_uv(uvs, indices, job); }));
}

nb::object run_rasterize_view(ViewJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  ViewOptions& view = job.settings.view;
  view.camera = to_camera_options(arguments.read_camera(values[0]), view.size);
  return to_tuple(run_job(progress, job.settings.compute, [&] { return rasterize_view(job); }));
}

nb::object run_interpolate_attributes(AtlasJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  const Array attributes = arguments.read_array(values[0]), indices = arguments.read_array(values[1]);
  const Raster raster = {arguments.read_array(values[2]), arguments.read_array(values[3])};
  return to_python(
      run_job(progress, job.compute, [&] { return interpolate_attributes(attributes, indices, raster, job.compute); }));
}

nb::object run_dilate_image(AtlasJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  const Array image = arguments.read_array(values[0]), mask = arguments.read_array(values[1]);
  return to_python(run_job(progress, job.compute, [&] { return dilate_image(image, mask, job); }));
}

nb::object run_bake_maps(BakeRequest& request, Arguments& /*arguments*/, handle progress, const nb::args& /*values*/) {
  BakedImages baked = run_job(progress, request.job.settings.compute, [&] { return bake_images(request.job); });
  return nb::make_tuple(to_dictionary(baked.images), to_python(baked.warnings));
}

nb::object run_bake_field(AtlasJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  const std::string model = arguments.read_value(values[0]);
  Call call(progress, job.compute);
  std::optional<Arguments> batch_values;
  const Field field = [&](const FieldBatch& batch) {
    Array result;
    call.run_callback([&] {
      result = batch_values.emplace().read_array(values[1](to_python(batch.positions), to_python(batch.normals),
                                                           to_python(batch.uvs), to_python(batch.triangle_ids)));
    });
    return result;
  };
  Array image;
  call.run_task([&] { image = bake_field(model, field, job); });
  return to_python(image);
}

nb::object run_render_views(ViewJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  std::vector<std::string> maps;
  for (const handle map : values[0]) maps.push_back(to_string(map));
  std::vector<CameraOptions> cameras;
  for (const handle camera : values[1])
    cameras.push_back(to_camera_options(arguments.read_camera(camera), job.settings.view.size));
  RenderedViews rendered = run_job(progress, job.settings.compute, [&] { return render_views(job, maps, cameras); });
  nb::list views;
  for (RenderedView& view : rendered.views) {
    const auto matrix = std::make_shared<Matrix>(view.camera.clip_from_world);
    const Array columns = make_array(DataType::kFloat64, matrix->values.data(), {4, 4}, matrix);
    views.append(nb::make_tuple(to_dictionary(view.images), to_python(columns).attr("T")));
  }
  return nb::make_tuple(views, to_python(rendered.warnings));
}

nb::object run_project_images(ProjectJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  for (const handle view : values[0])
    job.views.push_back({arguments.read_value(view[0]), arguments.read_camera(view[1])});
  for (const handle path : values[1]) job.camera_files.emplace_back(to_string(path));
  ProjectReport report = run_job(progress, job.compute, [&] { return project_files(job); });
  const nb::str json = to_python(to_json(report));
  return nb::make_tuple(to_python(to_array(std::move(report.texture.image))),
                        to_python(to_array(std::move(report.texture.seen_mask))), json);
}

nb::object run_export_model(ExportJob& job, Arguments& arguments, handle progress, const nb::args& values) {
  job.output = to_string(values[0]);
  if (Model model; nb::try_cast(values[1], model)) {
    job.source = model.source;
    job.source_inputs = model.source_inputs;
  }
  for (const handle image : values[2]) job.images.emplace_back(to_string(image[0]), arguments.read_array(image[1]));
  return to_python(run_job(progress, job.settings.compute, [&] { return export_images(job); }));
}

nb::object run_verify_image(VerifyJob& job, Arguments& arguments, handle progress, const nb::args& /*values*/) {
  arguments.allows_non_finite_images = true;
  const CheckReport report = run_job(progress, job.settings.compute, [&] { return verify(job); });
  return nb::make_tuple(to_python(to_json(report)), to_python(describe(report)));
}

nb::object run_compare_images(DiffJob& job, Arguments& arguments, handle progress, const nb::args& /*values*/) {
  arguments.allows_non_finite_images = true;
  const DiffReport report = run_job(progress, job.compute, [&] { return diff_files(job); });
  return nb::make_tuple(to_python(to_json(report)), to_python(describe(report)));
}

/// As run_job(), for a task without options.
template <typename Task>
auto run_plain_job(const Task& task) {
  Compute compute;
  return run_job(nb::none(), compute, [&] { return task(compute); });
}

void define_models(nb::module_& module) {
  nb::class_<Model>(module, "Model").def("get_arrays", [](const Model& model) {
    const SceneArrays arrays = to_arrays(model.scene);
    nb::list uv_sets, objects, materials;
    for (const std::optional<Array>& uvs : arrays.uv_sets) uv_sets.append(to_python(uvs));
    for (std::uint32_t k = 0; k < model.scene->objects.size(); ++k)
      objects.append(to_python(get_object_name(*model.scene, k)));
    for (std::uint32_t k = 0; k < model.scene->materials.size(); ++k)
      materials.append(to_python(get_material_name(*model.scene, k)));
    return nb::make_tuple(to_python(arrays.positions), to_python(arrays.indices), to_python(arrays.normals),
                          to_python(arrays.colors), uv_sets, to_python(arrays.object_ids),
                          to_python(arrays.material_ids), objects, materials);
  });
  module.def("make_model", [](handle arrays) {
    Arguments arguments;
    const MeshInput mesh = arguments.read_mesh(arrays);
    return Model{run_plain_job([&](const Compute&) { return std::make_shared<Scene>(to_scene(mesh)); })};
  });
  module.def("load_model", [](handle path_bytes) {
    const std::filesystem::path path = to_string(path_bytes);
    const auto inputs = std::make_shared<InputFiles>();
    const auto scene = run_plain_job([&](const Compute&) { return std::make_shared<Scene>(load_model(path, inputs)); });
    return nb::make_tuple(Model{scene, path, inputs}, to_python(std::exchange(scene->warnings, {})));
  });
}

void define_image_files(nb::module_& module) {
  module.def("read_image", [](handle path_bytes) {
    const std::filesystem::path path = to_string(path_bytes);
    return to_python(
        run_plain_job([&](const Compute&) { return to_array(read_image(path, kMaxImageTexels, ImageRole::kColor)); }));
  });
  module.def("write_image", [](handle path_bytes, handle named_array, bool is_color) {
    const std::filesystem::path path = to_string(path_bytes);
    Arguments arguments;
    const Array image = arguments.read_array(named_array);
    Compute compute;
    Call(nb::none(), compute).run_task([&] { write_image(path, image, is_color, compute); });
  });
}

void translate_exception(const std::exception_ptr& exception, void* /*payload*/) {
  const auto raise = [](PyObject* type, const Error& error) {
    const nb::object message =
        nb::module_::import_("texkiln._messages").attr("translate_message")(to_python(error.what()));
    PyErr_SetObject(type, message.ptr());
  };
  try {
    std::rethrow_exception(exception);
  } catch (const ArrayTypeError& error) {
    raise(PyExc_TypeError, error);
  } catch (const InputError& error) {
    raise(PyExc_ValueError, error);
  } catch (const MachineError& error) {
    raise(PyExc_OSError, error);
  }
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);  // A daemon thread may hold a model at exit.
  nb::register_exception_translator(translate_exception);
  Call::register_exit_handler();
  module.attr("version") = TEXKILN_VERSION;
  define_models(module);
  define_image_files(module);

  CameraOptions camera;
  module.attr("declared_options") = nb::dict();
  module.attr("declared_options")["camera"] = describe_options(declare_camera_options(camera));
  define_job(module, "unwrap_mesh", declare_unwrap_mesh_options, run_unwrap_mesh);
  define_job(module, "unwrap_model", declare_unwrap_model_options, run_unwrap_model);
  define_job(module, "rasterize_uv", declare_rasterize_uv_options, run_rasterize_uv);
  define_job(module, "rasterize_view", declare_rasterize_view_options, run_rasterize_view);
  define_job(module, "interpolate_attributes", declare_interpolate_options, run_interpolate_attributes);
  define_job(module, "dilate_image", declare_dilate_options, run_dilate_image);
  define_job(module, "bake_maps", declare_bake_images_options, run_bake_maps);
  define_job(module, "bake_field", declare_field_options, run_bake_field);
  define_job(module, "render_views", declare_render_options, run_render_views);
  define_job(module, "project_images", declare_project_images_options, run_project_images);
  define_job(module, "export_model", declare_export_options, run_export_model);
  define_job(module, "verify_image", declare_verify_image_options, run_verify_image);
  define_job<DiffJob>(module, "compare_images", declare_options, run_compare_images);
}

}  // namespace texkiln::python
