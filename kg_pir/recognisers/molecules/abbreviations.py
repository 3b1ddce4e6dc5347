"""What chemists' abbreviations stand for, as SMILES.

A group is bonded by its first atom. One that links two others has them at its first and its last atom.
"""

import re

# Each element with the valences that it has in organic formulae, the highest first: SO2Me is a sulfone, not an ester.
VALENCES = {
    **dict.fromkeys(("H", "D", "F", "Cl", "Br", "I", "Li", "Na", "K"), (1,)),
    **dict.fromkeys(("O", "Mg", "Zn", "Hg"), (2,)),
    **dict.fromkeys(("N", "B", "Al"), (3,)),
    **dict.fromkeys(("C", "Si", "Sn", "Ge", "Ti", "Zr"), (4,)),
    **dict.fromkeys(("S", "Se", "Te"), (6, 4, 2)),
    **dict.fromkeys(("P", "As", "Sb"), (5, 3)),
}
METALS = ("Cu", "Fe", "Co", "Ni", "Pd", "Pt", "Ir", "Ru", "Rh", "Au", "Ag", "Mn", "Cr", "Ca", "Ga", "Gd", "Eu")
_GROUPS = {
    "Me": "C",
    "Et": "CC",
    "Pr nPr Prn": "CCC",
    "iPr Pri iC3H7 isoPr": "C(C)C",
    "cPr": "C1CC1",
    "Bu nBu Bun": "CCCC",
    "iBu Bui iC4H9 isoBu": "CC(C)C",
    "sBu secBu sC4H9 secC4H9": "C(C)CC",
    "tBu But tertBu tC4H9 C4H9t tertC4H9": "C(C)(C)C",
    "tC5H11 C5H11t tAm": "C(C)(C)CC",
    "tC8H17 C8H17t tOct": "C(C)(C)CC(C)(C)C",
    "Pent nPent": "CCCCC",
    "Hex nHex": "CCCCCC",
    "Oct nOct": "CCCCCCCC",
    "Cy cHex C6H11": "C1CCCCC1",
    "Allyl allyl": "CC=C",
    "Ph C6H5 H5C6": "c1ccccc1",
    "C6F5": "c1c(F)c(F)c(F)c(F)c1F",
    "Tol pTol": "c1ccc(C)cc1",
    "Mes": "c1c(C)cc(C)cc1C",
    "Bn Bzl": "Cc1ccccc1",
    "PMB MPM": "Cc1ccc(OC)cc1",
    "PNB": "Cc1ccc([N+](=O)[O-])cc1",
    "PMP": "c1ccc(OC)cc1",
    "Tr Trt": "C(c1ccccc1)(c1ccccc1)c1ccccc1",
    "DMT DMTr": "C(c1ccccc1)(c1ccc(OC)cc1)c1ccc(OC)cc1",
    "Ac": "C(C)=O",
    "Bz": "C(=O)c1ccccc1",
    "Piv": "C(=O)C(C)(C)C",
    "Boc BOC tBoc tBOC": "C(=O)OC(C)(C)C",
    "Cbz CBz CBZ": "C(=O)OCc1ccccc1",
    "Fmoc FMOC": "C(=O)OCC1c2ccccc2-c2ccccc21",
    "Alloc": "C(=O)OCC=C",
    "Troc": "C(=O)OCC(Cl)(Cl)Cl",
    "Ms": "S(C)(=O)=O",
    "Ts Tos": "S(=O)(=O)c1ccc(C)cc1",
    "Tf": "S(=O)(=O)C(F)(F)F",
    "TMS": "[Si](C)(C)C",
    "TES": "[Si](CC)(CC)CC",
    "TBS TBDMS": "[Si](C)(C)C(C)(C)C",
    "TIPS": "[Si](C(C)C)(C(C)C)C(C)C",
    "TBDPS": "[Si](c1ccccc1)(c1ccccc1)C(C)(C)C",
    "THP": "C1CCCCO1",
    "MOM": "COC",
    "MEM": "COCCOC",
    "SEM": "COCC[Si](C)(C)C",
    "Bpin BPin": "B1OC(C)(C)C(C)(C)O1",
    "NO2 O2N": "[N+](=O)[O-]",
    "PO3H2 H2O3P": "P(=O)(O)O",
    "N3": "N=[N+]=[N-]",
}
GROUPS = {name: smiles for names, smiles in _GROUPS.items() for name in names.split()}
LINKERS = {"C6H4": "c(cc1)ccc1"}
# What stands beside a structure, unbonded, and belongs to it.
_COMPANIONS = {
    "HCl ClH": "Cl",
    "HBr": "Br",
    "HI": "I",
    "H2O": "O",
    "H2SO4": "OS(=O)(=O)O",
    "H3PO4": "OP(=O)(O)O",
    "HNO3": "O[N+](=O)[O-]",
    "TFA CF3COOH CF3CO2H": "OC(=O)C(F)(F)F",
    "AcOH HOAc CH3COOH CH3CO2H": "CC(=O)O",
    "MsOH CH3SO3H MeSO3H": "CS(=O)(=O)O",
    "TsOH": "Cc1ccc(cc1)S(=O)(=O)O",
    "Li+": "[Li+]",
    "Na+": "[Na+]",
    "K+": "[K+]",
    "NH4+": "[NH4+]",
    "F-": "[F-]",
    "Cl-": "[Cl-]",
    "Br-": "[Br-]",
    "I-": "[I-]",
    "OH-": "[OH-]",
    "BF4-": "F[B-](F)(F)F",
    "PF6-": "F[P-](F)(F)(F)(F)F",
    "SbF6-": "F[Sb-](F)(F)(F)(F)F",
    "ClO4-": "[O-][Cl+3]([O-])([O-])[O-]",
    "CF3SO3- TfO- OTf-": "[O-]S(=O)(=O)C(F)(F)F",
    "CF3COO- CF3CO2-": "[O-]C(=O)C(F)(F)F",
    "TsO- OTs-": "Cc1ccc(cc1)S(=O)(=O)[O-]",
}
# The names of Markush variables. A letter that is an element too is a variable only where nothing else fits.
VARIABLE = re.compile(r"(?:Ar|Alk|Het|Hal|PG|LG|R(?:\d{1,3}[a-f]?|[a-gxyz])|[RXYZAQWLGEJMTUV])\d{0,2}'{0,3}")


def companion(text: str) -> str | None:
    """The SMILES of a counter-ion, an acid or a solvent, such as Cl- or .2HCl."""
    match = re.fullmatch(r"[.·•]?([2-6]?)(.+)", text)
    smiles = next((smiles for names, smiles in _COMPANIONS.items() if match and match[2] in names.split()), None)
    return ".".join([smiles] * int(match[1] or 1)) if match and smiles else None
