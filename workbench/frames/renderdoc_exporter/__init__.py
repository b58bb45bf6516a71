"""The work behind renderdoc_export.py. It runs inside RenderDoc: Python 3.6, and the standard library only.

There this package is imported apart from the workbench, so its imports are relative. `rd` is RenderDoc's module.
"""
