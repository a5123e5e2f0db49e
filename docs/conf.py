"""Sphinx settings: the Markdown pages as they are, and an API reference from the docstrings."""

import re

import comove

project = "comove"
release = comove.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_templates"]
templates_path = ["_templates"]
html_theme = "furo"
html_show_copyright = False
default_role = "py:obj"

myst_heading_anchors = 3

autosummary_ignore_module_all = False
autosummary_imported_members = True
# On macOS and Windows, these would share a file with the function of the same name.
autosummary_filename_map = {f"comove.{name}": f"class-{name}" for name in ("Network", "Returns")}
autodoc_typehints = "none"  # The docstrings give the types in words.
autodoc_member_order = "bysource"
numpydoc_show_class_members = False


def _generated_by_sklearn(app, what, name, member, skip, options):
    return (name.startswith("set_") and name.endswith("_request")) or None


def _without_private_fields(app, what, name, member, options, signature, returns):
    """A result is made by a function, so its constructor says nothing to a reader."""
    return ("", None) if what == "class" and re.search(r"\b_\w", signature or "") else None


def setup(app):
    app.connect("autodoc-process-signature", _without_private_fields)
    app.connect("autodoc-skip-member", _generated_by_sklearn)
