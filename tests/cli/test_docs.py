"""The manual's links lead somewhere, and its page on the API runs."""

import re

import slicebed


def test_every_relative_link_leads_to_a_file(root):
    links = [
        (page, target)
        for page in [*root.glob("*.md"), *root.glob("docs/*.md")]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_the_api_page_runs_and_names_the_whole_namespace(root, tmp_path, monkeypatch, capsys):
    page = (root / "docs" / "api.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    accepted, acceptance, delay = map(float, capsys.readouterr().out.split())
    assert accepted > 130
    assert acceptance > 0.3
    assert 0 < delay < 0.2
    assert all(getattr(slicebed, name) for name in slicebed.__all__)
    functions = [name for name in slicebed.__all__ if name.islower()]
    assert [name for name in functions if f"`{name}" not in page] == []
