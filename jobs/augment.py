from pathlib import Path
from typing import Annotated

from typer import Option

from jobs import options


def augment(
    schema: options.Schema,
    output: Annotated[Path, Option(help="The new schema.")],
    strategy: Annotated[str, Option(help=options.STRATEGY_HELP)],
    count: options.Count = 4,
    index: options.Index = None,
    matcher: options.Matcher = None,
    llm: options.Llm = None,
    templates: options.Templates = None,
    seed: Annotated[int, Option(min=0)] = 0,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Write a schema with more examples, generated or retrieved, for you to read and edit."""
    from jobs.terminal import console, print_table
    from relatum.augmenter import Augmenter
    from relatum.build import Models
    from relatum.outputs import open_output
    from relatum.schema import read_schema
    from relatum.settings import load_settings

    settings = load_settings(
        config, index=index, matcher=matcher, llm=llm, templates=templates, device=device, precision=precision
    )
    spec = read_schema(schema)
    relations, types = spec.build()
    with open_output(output) as file, console.status("adding examples"):
        augmenter = Augmenter(Models(settings), strategy, count, seed, types)
        augmented = augmenter.augment(relations)
        file.write(spec.with_examples(augmented).to_yaml())
    rows = []
    for before, after in zip(relations, augmented, strict=True):
        added = len(after.examples) - len(before.examples)
        why = "too few usable replies, or too few sentences with these types" if before.examples else "needs an example"
        rows.append((before.name, added, why if added < count else ""))
    print_table(("relation", "added", ""), rows)
    for name, value in augmenter.report().items():
        parts = [f"{key} {figure:.2f}" for key, figure in value.items()] if isinstance(value, dict) else [str(value)]
        console.print(f"{name}: {', '.join(parts)}".replace("_", " "))
    console.print(f"Wrote {output}. Read the new examples: nothing has checked that they state their relation.")
