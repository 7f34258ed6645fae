"""Macro units against PyPhi's values, and those of a separate program."""

import json

import numpy as np
import pytest

from animatry import phi
from tests.phi.cases import reference


def cases(*kinds):
    return pytest.mark.parametrize("case", reference("macro", lambda case: case["kind"] in kinds))


def plain(data):
    return json.loads(json.dumps(data))


def check_information(result, case):
    for level in {"micro", "macro"} & set(case):
        for name, value in case[level].items():
            assert getattr(getattr(result, level), name) == pytest.approx(value, abs=1e-9)
    if case["groups"]:
        np.testing.assert_allclose(result.macro_matrix, case["macro_matrix"], atol=1e-9, rtol=0)
        assert result.emergence == pytest.approx(case["emergence"], abs=1e-9)
        assert result.independent is case["independent"]


@cases("ei")
def test_effective_information(case):
    check_information(phi.effective_information(case["tpm"], case["groups"]), case)


@cases("ei_search")
def test_the_search_by_effective_information(case):
    found = phi.best_grain(case["tpm"], by="ei")
    assert (found.candidates, found.tied) == (case["candidates"], case["tied"])
    assert plain(found.grain.to_dict()["groups"]) == case["groups"]
    assert found.value == pytest.approx(case["macro"]["ei"], abs=1e-9)
    assert found.emergence == pytest.approx(case["emergence"], abs=1e-9)
    check_information(found.best, case)


@cases("phi")
def test_phi(case):
    keys = ("tpm", "state", "cm", "nodes", "groups", "boxes", "steps", "factorise")
    arguments = {key: case[key] for key in keys}
    if "error" in case:
        errors = {"dependent": phi.DependentUnits, "unreachable": phi.UnreachableState}
        with pytest.raises(errors[case["error"]]):
            phi.macro(**arguments)
        return
    result = phi.macro(**arguments)
    assert list(result.macro_state) == case["macro_state"]
    np.testing.assert_allclose(result.macro_tpm, case["macro_tpm"], atol=1e-9, rtol=0)
    assert result.phi == pytest.approx(case["phi_exact"], abs=1e-5)
    assert result.phi == pytest.approx(case["phi"], abs=1e-4) or not case["stable"]
    assert result.tied <= case["tied"]
    for concept, expected in zip(result.concepts, case["concepts"], strict=True):
        assert concept.phi == pytest.approx(expected["phi"], abs=2e-5)
        for name in ("mechanism", "cause_purview", "effect_purview"):
            assert list(getattr(concept, name)) == expected[name]
    distances = result.cut_phis()
    if case["cut_phis"] is not None:
        assert list(distances.values()) == pytest.approx(case["cut_phis"], abs=1e-5)
    assert distances.get(result.cut, 0) == result.phi == min(distances.values(), default=0)


@cases("groups_search", "boxes_search")
def test_the_search_by_phi(case):
    over = case["kind"].removesuffix("_search")
    found = phi.best_grain(
        case["tpm"], case["state"], case["cm"], over=over, steps=case.get("steps"), top=2
    )
    assert (found.candidates, found.tied) == (case["candidates"], case["tied"])
    assert (
        plain(found.grain.to_dict()) == {"groups": None, "boxes": None, "steps": 1} | case["best"]
    )
    assert found.values == pytest.approx([case["phi_exact"], case["runner_up"]], abs=1e-5)
    assert found.value == found.best.phi == pytest.approx(case["phi"], abs=1e-4)
    assert found.micro_value == pytest.approx(case["micro_phi"], abs=1e-4)
    assert found.emergence == pytest.approx(case["emergence"], abs=1e-4)


@cases("intrinsic")
def test_intrinsic_units(case):
    result = phi.intrinsic(case["tpm"], case["history"], case["macro_units"])
    assert list(result.macro_state) == case["macro_state"]
    np.testing.assert_allclose(result.cause_tpm, case["cause_tpm"], atol=1e-9, rtol=0)
    np.testing.assert_allclose(result.effect_tpm, case["effect_tpm"], atol=1e-9, rtol=0)
    assert result.phi_s == pytest.approx(case["phi_s"], abs=1e-9)


@cases("intrinsic_search")
def test_the_search_for_intrinsic_units(case):
    found = phi.best_grain(case["tpm"], case["state"], by="iit4")
    assert (plain(found.admissible), found.candidates) == (case["admissible"], case["candidates"])
    complexes = {str(plain(grain.to_dict()["units"])): phi_s for grain, phi_s in found.complexes}
    expected = {str(each["macro_units"]): each["phi_s"] for each in case["complexes"]}
    assert complexes == pytest.approx(expected, abs=1e-9)
    assert found.best.phi_s == pytest.approx(found.value, abs=1e-12)
