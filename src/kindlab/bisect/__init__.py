"""Finds the first release on which a claim or a page behaves differently.

`ranges` reads what was asked for, `runner` runs one release, `trial` says what a run observed,
`bisection` chooses the releases, and `finding` and `views` give the answer.
"""
