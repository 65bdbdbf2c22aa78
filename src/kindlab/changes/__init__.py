"""`--changed REF`: which pages and claims a change touches. See docs/guides/pull-requests.md.

`git` asks which files differ, and `change` looks them up by any path that leads to them.
`page_files` and `page_entries` know what a page rests on, `lab_files` what an experiment does, and
`need_files` what a need does. `selection` puts those together. Leaving out something that is
touched would pass a broken lesson, so whatever is in doubt counts as touched.
"""
