"""How spreadsheets write cells and numbers, which differs from country to country."""

import re

SEPARATORS = ("\t", ";", "|", ",")  # in the order to try them: the comma may be a decimal one


def plain_numbers(text: str) -> str:
    """With a point for a decimal comma, and a hyphen for a minus sign."""
    return text.replace(",", ".").replace("\u2212", "-")


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")+"', cell) else cell
