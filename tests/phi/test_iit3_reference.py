import pytest

from animatry import phi
from tests.phi.cases import reference


def check(result, case):
    if case["stable"]:
        assert result.phi == pytest.approx(case["phi"], abs=1e-4)
    if "rounding_boundary" not in case.get("unstable_because", ()):
        assert result.phi == pytest.approx(case["phi_exact"], abs=1e-5)
    if case["concepts_stable"]:
        assert len(result.concepts) == len(case["concepts"])
        for ours, theirs in zip(result.concepts, case["concepts"], strict=True):
            for key, value in theirs.items():
                assert getattr(ours, key) == pytest.approx(value, abs=2e-5), key


@pytest.mark.parametrize(
    "case", reference("iit3", lambda case: "phi" in case and "major_complex" not in case)
)
def test_subsystem(case):
    result = phi.iit3(case["tpm"], case["state"], case["cm"], case["nodes"])
    check(result, case)
    if case["stable"] and result.phi:
        mask = sum(1 << result.nodes.index(unit) for unit in result.cut.senders)
        assert case["cut_phis"][mask - 1] == pytest.approx(result.phi, abs=1e-4)
    if "labels" in case.get("unstable_because", ()):
        assert result.tied


@pytest.mark.parametrize("case", reference("iit3", lambda case: "error" in case))
def test_unreachable_state(case):
    with pytest.raises(phi.UnreachableState):
        phi.iit3(case["tpm"], case["state"], case["cm"], case["nodes"])


@pytest.mark.parametrize("case", reference("iit3", lambda case: "major_complex" in case))
def test_major_complex(case):
    result = phi.major_complex(case["tpm"], case["state"], case["cm"])
    assert list(result.nodes) == case["major_complex"]
    check(result, case)
