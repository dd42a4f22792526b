import math
from operator import mul
from random import Random

import pytest

from dinah.llm.retrieval import Embedding, unit
from dinah.memory.archive.quantized_vectors import QueryVector, quantize, signs_of


@pytest.mark.parametrize("size", [384, 512])
@pytest.mark.parametrize("noise", [0, 1, 100])
def test_cosines_from_a_quantized_vector_and_from_its_signs_follow_the_true_one(size, noise):
    chance = Random(size + noise)
    asked = unit([chance.gauss() for _ in range(size)])
    said = unit([number + noise * chance.gauss() / math.sqrt(size) for number in asked])
    probe, quantized = QueryVector(Embedding("m", asked)), quantize(Embedding("m", said))
    by_signs = sum(map(mul, asked, (math.copysign(math.sqrt(math.pi / 2 / size), number) for number in said)))

    assert probe.cosine(quantized) == pytest.approx(sum(map(mul, asked, said)), abs=0.02)
    assert probe.rough_cosine(int.from_bytes(signs_of(quantized))) == pytest.approx(by_signs, abs=0.004)
