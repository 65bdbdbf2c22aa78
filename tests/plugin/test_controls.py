CONTROLS = """
def changed(fails_on):
    return Control("the answer is another", fails_on=fails_on)

@claim("Tells the difference", control=changed("answer == 42"))
def test_sharp(control):
    answer = 0 if control else 42
    assert answer == 42

@claim("Passes anyway", control=changed("answer >= 0"))
def test_blunt(control):
    answer = 0 if control else 42
    assert answer >= 0

@claim("Trips earlier", control=changed("answer == 42"))
def test_early(control):
    answer = 0 if control else 42
    assert answer != 0
    assert answer == 42

@claim("Its command is refused", control=changed("nowhere"))
def test_refused(helm, control):
    assert helm("show chart ./nowhere" if control else "version").stdout

@claim("Has none")
def test_without():
    assert claim
"""


def test_control_counts_only_if_it_fails_on_the_quoted_statement(course):
    course.write(CONTROLS)

    assert course.run().status == 0
    assert course.run("--controls").status == 1

    assert course.report()["controls"] is True
    assert course.verdicts() == {
        "sharp": "confirmed",
        "blunt": "broken",
        "early": "broken",
        "refused": "broken",
    }
    assert "passed under its control" in course.results()["blunt"]["reason"]
    assert "should fail on `answer == 42`" in course.results()["early"]["reason"]


def test_controls_that_all_fail_make_a_passing_pytest_run(course):
    course.write(CONTROLS)
    ran = course.pytest("--controls", "-k", "sharp or without")
    assert (ran.status, course.verdicts()) == (0, {"sharp": "confirmed"})
