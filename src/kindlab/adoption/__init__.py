"""`kindlab init`: what a repository of Markdown lessons needs to have them checked.

`survey` finds the pages, `patterns` sums them up, `origin` tells where this kindlab came from,
`scaffold` writes the files, and `outlook` says what a run will do. See docs/guides/adopting.md.
"""
