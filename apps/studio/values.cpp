#include "studio/values.h"

#include "core/element.h"
#include "model/draft.h"
#include "studio/folder.h"
#include "studio/pictures.h"
#include "studio/routes.h"
#include "studio/statistics.h"
#include "studio/studio.h"
#include "weft/model/output_files.h"

namespace weft::studio {
namespace {

constexpr Index max_window_values = Index{1} << 18;

Json with_value(Studio& studio, const Fields& request, const std::function<Json(const Tensor&)>& use) {
  return studio.tickets.run(request, [&] {
    const DeviceScope shared(shared_host());
    const std::shared_ptr<Result> result = studio.results.get(request.text("result"));
    return use(result->value(studio.devices, request.integer("graph", 0, max_exact_integer), request.text("wire")));
  });
}

Tensor window_in(Tensor tensor, const Fields& request) {
  const auto entry = [&](const char* key, int axis, Index low) {
    if (std::ssize(as_list(request[key], key)) != tensor.rank())
      fail("{} needs an entry for each of {} axes", key, tensor.rank());
    const Index number = as_integer(request[key][axis], key);
    if (number < low) fail("each entry of {} must be at least {}", key, low);
    return std::min(number, tensor.size(axis) + 1);
  };
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const Index step = request.has("step") ? entry("step", axis, 1) : 1;
    const Index count = entry("count", axis, 0);
    tensor = tensor.slice(axis, entry("start", axis, 0), tensor.size(axis), step).slice(axis, 0, count);
  }
  if (tensor.elements() > max_window_values)
    fail("the window {} has more than {} values", tensor.shape(), max_window_values);
  return tensor;
}

}  // namespace

Json list_of(const Tensor& tensor) {
  const Tensor packed = tensor.contiguous();
  Json list = Json::array();
  with_element_type(packed.dtype(), [&]<class T>(T) {
    for (const T element : packed.data<T>()) {
      const auto number = convert<double>(element);
      if constexpr (std::is_integral_v<T>) {
        list.push_back(std::abs(number) < max_exact_integer ? Json(static_cast<Index>(element))
                                                            : Json(std::to_string(element)));
      } else {
        // So that the float32 nearest to 0.1 shows as 0.1.
        list.push_back(json_of(sizeof(T) < sizeof(double) && std::isfinite(number)
                                   ? shortest_double(static_cast<float>(number))
                                   : number));
      }
    }
  });
  return list;
}

Json values_of(const Tensor& tensor) {
  Json values{{"shape", json_of(tensor.shape())}};
  values["values"] = list_of(tensor);
  return values;
}

Json summarize(const Tensor& tensor) {
  const Statistics found = statistics_of(tensor);
  const auto figure = [&](double number) { return found.finite > 0 ? Json(number) : Json(); };
  const Shape planes = planes_shape(tensor.shape());
  return {{"type", weft::name_of(tensor.dtype())},
          {"shape", json_of(tensor.shape())},
          {"looksLikeImage", planes[0] > 0 && std::min(planes[1], planes[2]) >= 8},
          {"statistics",
           {{"min", figure(found.low)},
            {"max", figure(found.high)},
            {"mean", figure(found.mean)},
            {"deviation", figure(found.deviation)},
            {"nonFinite", tensor.elements() - found.finite},
            {"histogram", found.histogram}}}};
}

Json picture_of(const Tensor& image) {
  const Tensor pixels = pixels_of(image);
  return {{"url", data_address(pixels)}, {"height", pixels.size(0)}, {"width", pixels.size(1)}};
}

Json describe_value(Studio& studio, const Fields& request) { return with_value(studio, request, summarize); }

Json get_window(Studio& studio, const Fields& request) {
  return with_value(studio, request, [&](const Tensor& value) { return values_of(window_in(value, request)); });
}

Json get_image(Studio& studio, const Fields& request) {
  return with_value(studio, request, [&](const Tensor& value) {
    if (value.elements() == 0) fail("a tensor of the shape {} has no values to draw", value.shape());
    const Index planes = planes_shape(value.shape())[0];
    Json picture = picture_of(plane_of(value, request.integer("index", 0, planes - 1, 0)));
    picture["planes"] = planes;
    return picture;
  });
}

Json save_value(Studio& studio, const Fields& request) {
  const fs::path path = destination_of(request);
  return with_value(studio, request, [&](const Tensor& value) -> Json {
    save_output(path, {request.text("wire"), value});
    return {{"path", path.generic_string()}, {"notes", Json::array()}};
  });
}

}  // namespace weft::studio
