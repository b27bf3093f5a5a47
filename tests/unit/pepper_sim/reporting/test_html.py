import numpy as np
from pepper_sim.reporting.html import create_time_plots, encode_figure_uri, encode_image_uri, render_page


def test_render_page_template_of_another_directory_extends_the_shared_page(tmp_path):
    (tmp_path / "custom.html").write_text(
        '{% extends "page.html" %}{% block views %}<h1>{{ title }}</h1>{% endblock %}'
    )
    page = render_page("custom.html", tmp_path, title="a < b", spans=[], run={"points": np.arange(3)})
    assert page.startswith("<!doctype html>")
    assert "<h1>a &lt; b</h1>" in page
    assert '{"points":[0,1,2]}' in page


def test_encode_figure_uri_same_plot_gives_the_same_uri():
    assert encode_figure_uri(create_time_plots("x", "y")[0]) == encode_figure_uri(create_time_plots("x", "y")[0])


def test_encode_image_uri_png_has_its_media_type_and_signature():
    assert encode_image_uri(np.zeros((2, 2), np.uint8), "png").startswith("data:image/png;base64,iVBOR")
