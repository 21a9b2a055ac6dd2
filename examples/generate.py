"""Writes the example corpora beside this script, and their corrected copies into gold/.

The patterns and word lists are model-written, and the labels follow from them. Every person,
place and company is fictional.
"""

import csv
import json
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Tagged = list[tuple[str, str]]

HERE = Path(__file__).parent
rng = random.Random(7)


def say(pattern: str) -> str:
    """Picks one alternative from each (a|b|c)."""
    chosen = re.sub(r"\(([^()]*)\)", lambda group: rng.choice(group[1].split("|")), pattern)
    return " ".join(chosen.split())


def distinct(count: int, make: Callable[[], T]) -> list[T]:
    found: dict[str, T] = {}
    while len(found) < count:
        item = make()
        found.setdefault(repr(item), item)
    return list(found.values())


def publish(
    name: str,
    gold: list[T],
    errors: int,
    spoil: Callable[[T], T],
    write: Callable[[Path, list[T]], None],
) -> None:
    noisy = list(gold)
    for index in rng.sample(range(len(gold)), errors):
        while noisy[index] == gold[index]:
            noisy[index] = spoil(gold[index])
    write(HERE / name, noisy)
    write(HERE / "gold" / name, gold)


GOODS = "(kettle|desk lamp|raincoat|headphones|bookshelf|backpack|blender|office chair|boots|tent)"
INTENTS = {
    "delivery": [
        f"(where is|any news on|can you track) (my|the) {GOODS} (I ordered|from last week|)?",
        f"the {GOODS} (has not arrived|is still in transit|never reached me|is a week late)",
        "when will the (parcel|package|courier) (arrive|get here|come)?",
    ],
    "refund": [
        f"I (want|would like|need) (my money back|a refund) for the {GOODS}",
        f"how do I (return|send back) (this|the) {GOODS}?",
        "(how long does|when does) (a|my) refund (take|show up|reach my card)?",
    ],
    "damage": [
        f"the {GOODS} (arrived|came|turned up) (broken|cracked|scratched|torn|in pieces)",
        f"my {GOODS} (stopped working|fell apart|broke) after (a day|one week|two uses)",
    ],
    "payment": [
        "my (card|voucher|bank transfer) was (declined|refused|charged twice) (at checkout|today|)",
        f"can I pay for the {GOODS} (in instalments|by invoice|with two cards)?",
    ],
    "account": [
        "I (cannot|can't|am unable to) (log in|sign in|reset my password) (any more|on my phone|)",
        "how do I (change|update|remove) (my|the) (email address|username|saved address)?",
    ],
    "stock": [
        f"(will you have|do you sell|is there) the {GOODS} in (blue|green|a larger size|stock)?",
        f"(tell me|notify me) when the {GOODS} (is back|is available|can be ordered) again",
    ],
}
OPENING = "(|||Hi,|Hello,|Sorry to bother you,|Quick question:|Good morning,)"


def intents() -> None:
    def make() -> tuple[str, str]:
        label = rng.choice(list(INTENTS))
        text = say(f"{OPENING} {rng.choice(INTENTS[label])}").replace(" ?", "?")
        return text[0].upper() + text[1:], label

    def write(path: Path, rows: list[tuple[str, str]]) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([("text", "label"), *rows])

    publish(
        "intents.csv",
        distinct(600, make),
        24,
        lambda row: (row[0], rng.choice(list(INTENTS))),
        write,
    )


NAMES = {
    "PER": "(Orla|Tavish|Imara|Bexley|Noor|Casimir|Yuna|Edric|Sunniva|Teo|) "
    "(Quillon|Marwick|Ostrava|Fenlow|Adeyo|Brisk|Halloran|Vesk|Tindale|Okuro)",
    "LOC": "(Varnholm|Eskvale|Port Ansel|Drummock|New Calder|Tessaly|Lake Orrin|Brayford|Kestrow)",
    "ORG": "(Norlight|Pellam|Greywater|Ashgrove|Corvid|Larkspur) (Energy|Bank|Foods|Rail|Labs|)",
}
NEWS = [
    "PER (will lead|has joined|is leaving|was hired by) ORG (next month|after six years|) .",
    "ORG (opened|closed|is planning) (an office|a factory|a depot) (in|near|outside) LOC .",
    "(Heavy rain|Fog|A strike|Roadworks) (delayed|stopped) (trains|traffic) between LOC and LOC .",
    "(The mayor|A nurse|A teacher) , PER , (said|warned) that LOC (needs|lacks) (homes|buses) .",
    "Shares of ORG (rose|fell) (sharply|slightly) (on Monday|on Friday|after the report) .",
    "PER (met|thanked|beat|criticised) PER (in|at a fair in|on a visit to) LOC .",
    "ORG (agreed to buy|sued|signed a deal with) ORG , (according to|said) PER .",
]


def entities() -> None:
    def make() -> Tagged:
        tagged: Tagged = []
        for word in say(rng.choice(NEWS)).split():
            parts = say(NAMES.get(word, word)).split()
            tags = [f"B-{word}", f"I-{word}"] if word in NAMES else ["O"]
            tagged += zip(parts, tags)
        return tagged

    def spoil(sentence: Tagged) -> Tagged:
        tags = [tag for _, tag in sentence]
        start = rng.choice([i for i, tag in enumerate(tags) if tag.startswith("B-")])
        end = start + (2 if tags[start + 1].startswith("I-") else 1)
        kind = rng.choice(list(NAMES))
        match rng.choice(["type", "missing", "boundary", "spurious"]):
            case "type":
                tags[start:end] = [f"B-{kind}", f"I-{kind}"][: end - start]
            case "missing":
                tags[start:end] = ["O"] * (end - start)
            case "boundary" if end - start == 2:
                tags[end - 1] = "O"
            case "spurious" if tags[0] == "O":
                tags[0] = f"B-{kind}"
        return [(word, tag) for (word, _), tag in zip(sentence, tags)]

    def write(path: Path, sentences: list[Tagged]) -> None:
        blocks = ("".join(f"{word} {tag}\n" for word, tag in tagged) for tagged in sentences)
        path.write_text("\n".join(blocks), encoding="utf-8")

    publish("entities.conll", distinct(500, make), 25, spoil, write)


WORDS = {
    "DET": "(the|a|this|every|that)",
    "ADJ": "(quiet|small|light|young|clean|green|heavy|open)",
    "NOUN": "(baker|boat|garden|letter|child|watch|book|light|window|plant|cook|river)",
    "VERB": "(watch|book|light|paint|clean|carry|open|plant|find|cook|follow)",
    "PRON": "(we|they|you|I)",
    "AUX": "(will|can|should|might)",
    "ADP": "(near|behind|with|under|before)",
    "ADV": "(slowly|often|again|soon|carefully)",
    "CCONJ": "(and|but)",
    "PUNCT": ".",
}
PHRASE = "DET (ADJ|) NOUN"
CLAUSES = [
    f"PRON (AUX|) VERB {PHRASE} (ADV|) PUNCT",
    f"{PHRASE} AUX (ADV|) VERB {PHRASE} ADP {PHRASE} PUNCT",
    f"PRON VERB {PHRASE} CCONJ PRON AUX VERB ADV PUNCT",
]


def parts_of_speech() -> None:
    def make() -> Tagged:
        return [(say(WORDS[tag]), tag) for tag in say(rng.choice(CLAUSES)).split()]

    def spoil(sentence: Tagged) -> Tagged:
        at = rng.randrange(len(sentence) - 1)
        wrong = rng.choice(["ADJ", "NOUN", "VERB", "ADV"])
        return [(word, wrong if i == at else tag) for i, (word, tag) in enumerate(sentence)]

    def write(path: Path, sentences: list[Tagged]) -> None:
        lines = []
        for number, tagged in enumerate(sentences, 1):
            lines.append(f"# sent_id = {number}")
            lines += [
                f"{i}\t{word}\t_\t{tag}" + "\t_" * 6 for i, (word, tag) in enumerate(tagged, 1)
            ]
            lines.append("")
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")

    publish("tags.conllu", distinct(300, make), 20, spoil, write)


ASPECTS = {
    "room": (
        "(the room|our suite|the bed) was",
        "(spotless|cosy|spacious)",
        "(damp|cramped|dusty)",
    ),
    "staff": ("(the staff|the porters) were", "(kind|helpful|welcoming)", "(rude|slow|careless)"),
    "food": ("(breakfast|dinner|the soup) was", "(delicious|fresh|generous)", "(cold|stale|bland)"),
    "price": ("(the price|the bill|the rate) was", "(fair|a bargain|modest)", "(steep|outrageous)"),
    "location": ("(the street|the area) was", "(peaceful|central|pretty)", "(noisy|remote|grim)"),
}
Review = tuple[str, list[tuple[str, str]]]


def review() -> Review:
    pairs = [
        (aspect, rng.choice(["POS", "NEG"]))
        for aspect in rng.sample(list(ASPECTS), rng.randint(1, 3))
    ]
    clauses = [
        f"{ASPECTS[a][0]} (really|rather||) {ASPECTS[a][1 if label == 'POS' else 2]}"
        for a, label in pairs
    ]
    return say(" (and|but|while) ".join(clauses)).capitalize() + ".", pairs


def spoil_review(row: Review, labels: Sequence[str | None]) -> Review:
    aspect, label = rng.choice(list(ASPECTS)), rng.choice(labels)
    changed = {**dict(row[1]), aspect: label}
    return row[0], [(aspect, label) for aspect, label in changed.items() if label]


def write_reviews(path: Path, rows: list[Review]) -> None:
    def record(text: str, pairs: list[tuple[str, str]]) -> str:
        labels = [[aspect, label] if label != "mentioned" else aspect for aspect, label in pairs]
        return json.dumps({"text": text, "labels": labels}) + "\n"

    path.write_text("".join(record(*row) for row in rows), encoding="utf-8")


def reviews() -> None:
    publish(
        "aspects.jsonl",
        distinct(400, review),
        20,
        lambda row: spoil_review(row, ["POS", "NEG", None]),
        write_reviews,
    )
    topics = [
        (text, [(aspect, "mentioned") for aspect, _ in pairs])
        for text, pairs in distinct(400, review)
    ]
    publish(
        "topics.jsonl",
        topics,
        20,
        lambda row: spoil_review(row, ["mentioned", None]),
        write_reviews,
    )


if __name__ == "__main__":
    intents()
    entities()
    parts_of_speech()
    reviews()
