"""A page or a template may be one long line."""

PAGE = "<p>Some words</p>" * 100 + "<b>Total: 5</b>" + "<p>More</p>" * 100 + "\n"


def test_an_edit_quotes_a_few_words_and_a_report_shows_where_it_differs(project):
    project.registry({"page": {"run": "grep -q 'Total: 5' page.html || { echo no total; exit 1; }"}})
    project.commit({"page.html": PAGE})
    project.write({"page.html": PAGE.replace("5", "6")})
    project.twinhook("add", "page", "total", "--from-edit", "page.html", writes=True)
    registry = project.read("twinhook.yaml")
    assert "Total: 6" in registry and len(registry) < 500
    project.write({"page.html": PAGE, "twinhook.yaml": registry.replace("grep -q", "echo").encode()})
    said = project.twinhook("run", exit=1).text
    assert "Total: 5" in said and "Total: 6" in said
