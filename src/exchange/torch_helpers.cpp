#include "exchange/torch_helpers.h"

#include <array>

#include "core/fail.h"
#include "exchange/python_text.h"

namespace weft::pytorch {
namespace {

constexpr auto all_helpers = std::to_array<Helper>({
    {"holding", R"(def holding(**tensors):
    """A module with these parameters and buffers, and nothing else."""
    holder = nn.Module()
    for name, tensor in tensors.items():
        register = holder.register_parameter if isinstance(tensor, nn.Parameter) else holder.register_buffer
        register(name, tensor)
    return holder
)"},
    {"per_channel", R"(def per_channel(values, x):
    return values.reshape([-1] + [1] * (x.dim() - 2))
)"},
    {"causal_mask", R"(def causal_mask(x):
    return torch.ones(x.shape[1], x.shape[1], dtype=torch.bool, device=x.device).triu(1)
)"},
    {"reshaped", R"(def reshaped(x, shape):
    """A size of 0 keeps that of x."""
    return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])
)"},
    {"saturated", R"(def saturated(x, dtype):
    limits = torch.iinfo(dtype)
    whole = x.double().nan_to_num().clamp(float(limits.min), float(limits.max)).to(dtype)
    # As a float, the largest int64 rounds up past itself.
    return whole.masked_fill(x.double() >= limits.max, limits.max) if dtype == torch.int64 else whole
)"},
    {"gathered", R"(def gathered(x, indices, axis):
    return x[(slice(None),) * (axis % x.dim()) + (indices.long(),)]
)"},
    {"sliced", R"(def sliced(x, starts, ends, axes, steps):
    for axis, start, end, step in zip(axes or range(len(starts)), starts, ends, steps or [1] * len(starts)):
        kept = range(x.shape[axis])[start:end:step]
        x = x.index_select(axis, torch.tensor(kept, dtype=torch.int64, device=x.device))
    return x
)"},
    {"padded", R"(def padded(x, pads, value):
    """`pads` has the cells before every axis, then those after."""
    return F.pad(x, [cells for axis in reversed(range(x.dim())) for cells in pads[axis :: x.dim()]], value=value)
)"},
    {"product_of", R"(def product_of(x, axes, keepdims):
    axes = axes or list(range(x.dim()))
    for axis in axes:
        x = x.prod(axis, keepdim=True)
    return x if keepdims else x.squeeze(axes)
)"},
    {"encode_columns", R"(def encode_columns(x, fitted, categories, flagged, cyclic, periods):
    """Standardized numbers, an indicator for each category and flagged column, then sines and cosines."""
    missing = x.isnan()
    scaled = (x.nan_to_num().clamp(fitted.low, fitted.high) - fitted.mean) / fitted.deviation
    numbers = [column for column in range(x.shape[-1]) if not categories or categories[column] == 0]
    parts = [scaled.masked_fill(missing, 0)[..., numbers]]
    if any(categories) or flagged:
        marks = [x[..., [column]] == torch.arange(count, device=x.device) for column, count in enumerate(categories)]
        parts.append(torch.cat([*marks, missing[..., flagged]], -1) * fitted.seen)
    if cyclic:
        turns = x[..., cyclic] / x.new_tensor(periods)
        angles = (turns - turns.floor()) * (2 * torch.pi)
        parts += [angles.sin().nan_to_num(), angles.cos().nan_to_num()]
    return torch.cat(parts, -1)
)"},
});

constexpr std::string_view cell_reader = R"(

@functools.lru_cache(maxsize=65536)
def loosely(text):
    """A number, or else the text in plain small letters, with single spaces and no final full stop."""
    letters = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold()).replace("\u3002", ".")
    visible = [each for each in letters if unicodedata.category(each) != "Cf" and not "\ufe00" <= each <= "\ufe0f"]
    words = " ".join("".join(visible).split())
    words = words.removesuffix(".").rstrip() or words
    try:
        return float(words) if any(map(str.isdigit, words)) else words
    except ValueError:
        return words


def number_of(cell, kind):
    text = "" if cell is None else str(cell).strip()
    if text.lower() in ("", "na", "nan", "n/a", "#n/a", "<na>", "nat"):
        return torch.nan
    if isinstance(kind, list):
        if text in kind:
            return kind.index(text)
        loose = loosely(text)
        alike = [code for code, name in enumerate(kind) if loosely(name) == loose]
        return alike[0] if len(alike) == 1 else -1
    if kind == "number" or not isinstance(loosely(text), str):
        return float(cell)
    time = datetime.datetime.fromisoformat("1970-01-01T" + text if kind == "time-of-day" else text)
    return time.replace(tzinfo=time.tzinfo or datetime.timezone.utc).timestamp() / 86400


def rows(table):
    """The model's input from a dict or a data frame of the COLUMNS: text for a category, None or NaN if missing."""
    columns = [[number_of(cell, kind) for cell in table[name]] for name, kind in COLUMNS.items()]
)";

}  // namespace

std::span<const Helper> helpers() { return all_helpers; }

std::string table_reader(const Schema& schema, DType type) {
  std::string source = "COLUMNS = {\n";
  for (const Feature& feature : schema.features) {
    std::vector<std::string> names;
    for (const std::string& category : feature.categories) names.push_back(python::text(category));
    source += fmt::format("    {}: {},\n", python::text(feature.name),
                          feature.kind == Feature::Kind::category ? fmt::format("[{}]", fmt::join(names, ", "))
                                                                  : python::text(name_of(feature.kind)));
  }
  source += fmt::format("}}\n{}    cells = torch.tensor(columns, dtype={}).T\n", cell_reader, python::type(type));
  if (schema.window == 0) return source + "    return cells\n";
  return source +
         fmt::format(
             R"(    # In a series, oldest first, a missing cell takes the value before it, and each full window is a row.
    latest = torch.where(cells.isnan(), 0, torch.arange(len(cells))[:, None]).cummax(0).values
    return cells.gather(0, latest).unfold(0, {}, 1).transpose(1, 2)
)",
             schema.window);
}

}  // namespace weft::pytorch
