import numpy as np
import pytest

from animatry import phi
from tests.phi.cases import assert_links, reference


def of_kind(kind):
    return reference("actual", lambda case: case["kind"] == kind)


@pytest.mark.parametrize("case", of_kind("account"))
def test_accounts(case):
    arguments = [case[name] for name in ("tpm", "before", "after", "cm", "X", "Y")]
    if "error" in case:
        with pytest.raises(phi.ImpossibleTransition):
            phi.actual(*arguments)
        return
    account = phi.actual(*arguments, background=case["background"])
    assert_links(account.causes, case["causes"])
    assert_links(account.effects, case["effects"])
    if older := case.get("two_blocks"):
        bound = phi.actual(*arguments, partitions="two blocks")
        assert_links(bound.causes, older["causes"])
        assert_links(bound.effects, older["effects"])
    cut = account.irreducibility()
    for name, value in case.get("big_alpha", {}).items():
        assert getattr(cut, name) == pytest.approx(value, abs=1e-9)
    for name, printed in case.get("paper", {}).items():
        if isinstance(printed, list):
            ours = [link.alpha for link in getattr(account, name)]
        else:
            ours = getattr(cut, name)
        assert ours == pytest.approx(printed, abs=0.01)


@pytest.mark.parametrize("case", of_kind("nexus"))
def test_nexuses(case):
    found = phi.nexus(case["tpm"], case["before"], case["after"], case["cm"])
    wanted = case["irreducible"]
    assert [part[:2] for part in found.irreducible] == [
        (tuple(part["X"]), tuple(part["Y"])) for part in wanted
    ]
    values = [part["big_alpha"] for part in wanted]
    assert [part.big_alpha for part in found.irreducible] == pytest.approx(values, abs=1e-9)
    assert found.tied == case["tied"]


@pytest.mark.parametrize("case", of_kind("trace"))
def test_chains(case):
    options = {name: case[name] for name in ("sensors", "motors", "depth")}
    chain = phi.causal_chain(case["tpm"], case["states"], case["cm"], **options)
    for ours, step in zip(chain.steps, case["steps"], strict=True):
        assert ours.targets == tuple(step["Y"])
        assert_links(ours.causes, step["causes"])
        np.testing.assert_allclose(ours.shares, step["share"], rtol=0, atol=1e-9)
        np.testing.assert_allclose(ours.shapley, step["shapley"], rtol=0, atol=1e-9)
    for name, value in case["hidden_ratio"].items():
        assert getattr(chain.hidden_ratio, name) == pytest.approx(value, abs=1e-9)
