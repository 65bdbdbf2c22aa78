"""The images for the nodes: those that are pinned for a need, and those that a course names."""

from dataclasses import replace

from kindlab.course.image_names import MADE_UP, Reference, short_name
from kindlab.errors import Unavailable, either
from kindlab.supply.artifacts import Image
from kindlab.supply.pins import ImagePin
from kindlab.supply.supplier import Supplier
from kindlab.supply.upstream import Upstream

Images = dict[str, Image]  # by the names that they take inside a node


def pinned_for(need: str, supplier: Supplier) -> Images:
    images: Images = {}
    for name, pin in supplier.pins.images.items():
        if pin.loaded_for == need:
            chart = need.removeprefix("chart:")
            follows = chart != need and supplier.pins.charts[chart].app_image == name
            images |= _of_chart(chart, pin, supplier) if follows else _pinned(pin, supplier)
    return images


def is_meant_to_be_missing(text: str, supplier: Supplier) -> bool:
    return short_name(text) in map(short_name, supplier.course.own.says.missing_images)


def lacks_stand_in(text: str, supplier: Supplier) -> bool:
    is_meant = is_meant_to_be_missing(text, supplier) or MADE_UP.search(short_name(text))
    return not is_meant and short_name(text).rpartition(":")[0] not in supplier.pins.stand_ins


def named(text: str, supplier: Supplier) -> Images:
    """Nothing for an image that the lesson means to be missing."""
    reference = Reference.parse(text)
    if is_meant_to_be_missing(text, supplier):
        return {}
    try:
        image = (_pulled if isinstance(supplier.source, Upstream) else _stand_in)(text, supplier)
    except Unavailable as missing:
        if MADE_UP.search(reference.short_name):
            return {}
        raise Unavailable(f"The image {text} cannot be had. {missing.cause}", missing.fix) from None
    if not reference.digest:
        return {reference.full_name: image}
    # The kubelet then asks by the digest alone.
    names = [f"{reference.registry}/{reference.repository}@{reference.digest}"]
    has_tag = ":" in text.partition("@")[0].rpartition("/")[2]
    return dict.fromkeys([*names, *([reference.full_name] if has_tag else [])], image)


def _pulled(text: str, supplier: Supplier) -> Image:
    return supplier.source.image(ImagePin("", _locked(Reference.parse(text), supplier)))


def _locked(reference: Reference, supplier: Supplier) -> str:
    digest = reference.digest or supplier.lock.images.get(reference.short_name)
    return f"{reference.full_name}@{digest}" if digest else reference.full_name


def _stand_in(text: str, supplier: Supplier) -> Image:
    reference, pins = Reference.parse(text), supplier.pins
    stand_in = pins.stand_ins.get(reference.short_name.rpartition(":")[0])
    if not stand_in or MADE_UP.search(reference.tag):
        raise Unavailable(
            f"--sources packages stands in only for {either(pins.stand_ins)}.",
            "Run it online with --sources upstream.",
        )
    fitting = [p for p in stand_in.packages if _is_of(reference.tag, pins.packages[p].version)]
    package = (fitting or stand_in.packages or [""])[-1]
    image = supplier.source.image(ImagePin("", text, stand_in.recipe, package))
    version = pins.packages[package].version if package else ""
    program = stand_in.recipe.partition("-with-")[0]
    supplier.substitute("image", reference.short_name, _built_from(program, version), "alias")
    supplier.aliases[reference.short_name] = "" if fitting else version
    return image


def _pinned(pin: ImagePin, supplier: Supplier) -> Images:
    reference = Reference.parse(pin.image)
    image = supplier.source.image(replace(pin, image=_locked(reference, supplier)))
    if not isinstance(supplier.source, Upstream):
        version = supplier.pins.packages[pin.package].version if pin.package else ""
        why = "assembled" if not version or _is_of(reference.tag, version) else "alias"
        supplier.substitute("image", reference.short_name, _built_from(pin.recipe, version), why)
        if why == "alias":
            supplier.aliases[reference.short_name] = version
    return {reference.full_name: image}


def _of_chart(chart: str, pin: ImagePin, supplier: Supplier) -> Images:
    reference, tag = Reference.parse(pin.image), supplier.chart(chart).app_version
    if reference.tag != tag:
        pin = replace(pin, image=replace(reference, tag=tag).full_name)
        if isinstance(supplier.source, Upstream):
            why = "the chart's own, pulled by tag"
            supplier.substitute(f"{chart.capitalize()} image", reference.tag, tag, why)
    images = _pinned(pin, supplier)
    if real := supplier.chart_image_tag(chart):
        images[replace(reference, tag=real).full_name] = next(iter(images.values()))
    return images


def _is_of(tag: str, version: str) -> bool:
    return f"{version}.".startswith(f"{tag.removeprefix('v').partition('-')[0]}.")


def _built_from(program: str, version: str) -> str:
    return f"{program} {version or 'from Debian'}"
