"""Writes methods.md, methods.tex and methods.bib."""

import re
from collections.abc import Callable, Iterator

import jinja2

from intercoder.coding.prompter import Prompter
from intercoder.prompts.message import Message, fill
from intercoder.report.methods import markup
from intercoder.report.methods.prose import Cite, Facts, Gap, Paragraph, reliability_table, sections
from intercoder.report.results import Results
from intercoder.shipped import TEMPLATES
from intercoder.study.unit import Unit

FOLDER = TEMPLATES / "methods"
_CITED_AS = {
    "angelopoulos2023": "Angelopoulos et al., 2023",
    "calderon2025": "Calderon et al., 2025",
    "efron1987": "Efron, 1987",
    "egami2023": "Egami et al., 2023",
    "krippendorff2018": "Krippendorff, 2018",
    "moelder2021": "Mölder et al., 2021",
}


def methods_files(facts: Facts, results: Results) -> dict[str, str]:
    written = sections(facts, results)
    table, prompts = reliability_table(facts, results), list(_prompts(facts))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        variable_start_string="((",
        variable_end_string="))",
        comment_start_string="((#",
        comment_end_string="#))",
    )
    environment.filters.update(latex=markup.latex, markdown=markup.markdown, fence=markup.fence_for)

    def render(name: str, spell: Callable[[str | Cite | Gap], str], **extra: object) -> str:
        def join(paragraph: Paragraph) -> str:
            return "".join(map(spell, paragraph)).strip()

        prose = {title: list(map(join, paragraphs)) for title, paragraphs in written.items()}
        return environment.get_template(name).render(
            sections=prose, table=table, prompts=prompts, **extra
        )

    characters = markup.beyond_ascii(render("methods.tex.j2", _as_latex, characters=[]))
    cited = {
        part.key
        for paragraphs in written.values()
        for one in paragraphs
        for part in one
        if isinstance(part, Cite)
    }
    entries = re.findall(
        r"(@\w+\{(\w+),.*?\n\}\n)", (FOLDER / "references.bib").read_text("utf-8"), re.DOTALL
    )
    return {
        "markdown": render("methods.md.j2", _as_markdown),
        "latex": render("methods.tex.j2", _as_latex, characters=characters),
        "references": "\n".join(entry for entry, key in entries if key in cited),
    }


def _as_markdown(part: str | Cite | Gap) -> str:
    if isinstance(part, Cite):
        return f"({_CITED_AS[part.key]})"
    return (
        f"**[TO DO: {markup.markdown(part.what)}]**"
        if isinstance(part, Gap)
        else markup.markdown(part)
    )


def _as_latex(part: str | Cite | Gap) -> str:
    if isinstance(part, Cite):
        return f"\\citep{{{part.key}}}"
    return f"\\gap{{{markup.latex(part.what)}}}" if isinstance(part, Gap) else markup.latex(part)


def _prompts(facts: Facts) -> Iterator[tuple[str, tuple[Message, ...]]]:
    """Each prompt with [TEXT] in place of a text, or the template where it works on the text."""
    for name, run in facts.study.runs.items():
        if not run.settings.model or facts.study.config.recorded:
            continue
        prompter = Prompter(run)
        if not prompter.same_for_every_text:
            yield name, (Message("template", (run.template,)),)
            continue
        for unit in prompter.prompts(Unit("", "[TEXT]")):
            names = ", ".join(run.codebook.by_id[one].name for one in unit.question_ids)
            for prompt in unit.prompts:
                yield f"{name}: {names}", fill(prompt, "[TEXT]")
