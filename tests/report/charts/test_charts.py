import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageColor

from vimstab.report.charts import layout, png, svg, text
from vimstab.report.charts.model import ORANGE, Axis, Panel, Style, series
from vimstab.report.charts.scales import Scale


def value_of(label):
    plain = label.replace("−", "-").replace(",", "")
    return float(plain.replace("k", "e3").replace("M", "e6"))


@given(st.floats(-1e9, 1e9), st.floats(1e-3, 10), st.booleans(), st.integers(4, 7))
def test_ticks_lie_on_the_axis_and_their_labels_say_where(low, spread, log, most):
    low = abs(low) + 1e-9 if log else low
    values = np.array([low, low + spread * (abs(low) + 1e-9)])
    scale = Scale(Axis(log=log), values)
    ticks = scale.ticks(most)
    assert 1 <= len(ticks) <= most
    assert [value_of(label) for label in ticks.values()] == pytest.approx(list(ticks), rel=1e-6)
    assert (np.diff(scale.share(np.array(list(ticks)))) > 0).all()


def test_a_point_is_drawn_level_with_the_ticks_of_its_values():
    panel = Panel("", Axis(limits=(1, 1000), log=True), Axis(limits=(0, 50)))
    panel.draw(100, 20, Style(marker="circle"))
    *others, point = layout.picture(panel).shapes
    labels = {shape.text: shape for shape in others if isinstance(shape, layout.Text)}
    assert point.centres[0] == pytest.approx([labels["100"].x, labels["20"].y])


@given(st.text(min_size=1), st.integers(80, 300))
def test_a_fitted_label_fits(name, room):
    fitted = text.fit(name, room)
    assert len(fitted) <= 5 or text.width(fitted) <= room


def test_the_png_shows_what_a_browser_makes_of_the_svg(browser):
    panel = Panel("Title", Axis("x"), Axis("y"))
    for number in range(6):
        panel.draw([0, 1, 2], [number, number + 2, number], series(number, f"Series {number}"))
    panel.bar(9, 0.5, 1.5, Style(ORANGE), 2)
    sheet = layout.sheet([panel], [layout.picture(panel)])
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(svg.file(sheet).decode())
        shot = page.locator("svg").screenshot()
    ours, theirs = (
        np.array(Image.open(io.BytesIO(image)).convert("RGB").resize((60, 50), Image.BOX), float)
        for image in (png.file(sheet), shot)
    )
    assert (ours == ImageColor.getrgb(ORANGE)).all(axis=-1).any()
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.95
