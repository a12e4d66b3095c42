"""The face of a model's polytope that holds the data, located exactly and with a certificate.

`locating` has the routes, and `search` finds the witnesses. What must be trusted is `proof`, with the passes along the
junction tree that it uses: `cover`, `cliques` and `spans`.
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
