"""Cuts the base model's vocabulary down, since its word vectors are most of the file's size."""

from collections import Counter
from collections.abc import Iterable

from tokenizers import Tokenizer
from tokenizers.models import WordPiece
from tokenizers.pre_tokenizers import WhitespaceSplit

SIZE = 20_000
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]


def tokenizer(tokens: list[str]) -> Tokenizer:
    """The text arrives with a space after each word and mark, as it does in the product."""
    made = Tokenizer(WordPiece({token: at for at, token in enumerate(tokens)}, unk_token="[UNK]"))
    made.pre_tokenizer = WhitespaceSplit()
    return made


def choose(tokens: list[str], texts: Iterable[str]) -> list[int]:
    """Indexes of the special tokens, letters, tokens in use, and the commonest of the rest.

    A word that is left out is still read, in pieces.
    """
    encoded = tokenizer(tokens).encode_batch(list(texts))
    used = Counter(at for encoding in encoded for at in encoding.ids)

    def rank(at: int) -> tuple[bool, int]:
        is_letter = len(tokens[at].removeprefix("##")) == 1
        # The base lists its words by frequency.
        return not (is_letter or used[at] >= 2), at

    special = [tokens.index(token) for token in SPECIAL]
    others = (at for at, token in enumerate(tokens) if not (token[0] == "[" and len(token) > 1))
    return special + sorted(sorted(others, key=rank)[: SIZE - len(special)])
