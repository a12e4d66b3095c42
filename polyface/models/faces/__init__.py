"""The face of a model's polytope that holds the data, located exactly and with a certificate.

The modules fall into three groups.

- The proof, in integers, which is all that must be trusted: `certificate` and `proof`, on the junction tree of
  `cover`, `cliques`, `spans` and `weights`. For small tables, `definition` is a second proof that uses none of them.
- The search for its witnesses: `locating` picks a `triangulation` and calls `points` and `search`, whose `rounds` are
  steered by `guides`, `likelihood` and `pools`, and decided by `witnesses`, `programme` and `lifting`.
- The results: `data_face` and `facial_set`, with `remaining`, `zeros` and `report`.
"""

from polyface.models.faces.certificate import FaceCertificate, recheck_face
from polyface.models.faces.data_face import DataFace
from polyface.models.faces.facial_set import FacialSet
from polyface.models.faces.locating import Method, OutsideError, locate_face, locate_point

__all__ = [
    "DataFace",
    "FaceCertificate",
    "FacialSet",
    "Method",
    "OutsideError",
    "locate_face",
    "locate_point",
    "recheck_face",
]
