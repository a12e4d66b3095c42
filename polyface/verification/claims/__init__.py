"""Claims about facets: reading them, judging them, and finding what a list of them lacks."""

from polyface.verification.claims.claim import Claim
from polyface.verification.claims.completeness import MissingFacets
from polyface.verification.claims.report import ClaimReport, check_claims
from polyface.verification.claims.syntax import parse_claims
from polyface.verification.claims.verdicts import ClaimVerdict

__all__ = ["Claim", "ClaimReport", "ClaimVerdict", "MissingFacets", "check_claims", "parse_claims"]
