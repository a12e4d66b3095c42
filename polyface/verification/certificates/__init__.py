"""Certificates of claims and of faces: saving them, and proving them again from the file alone."""

from polyface.verification.certificates.stored import Recheck, certificate_of, recheck, save_certificate

__all__ = ["Recheck", "certificate_of", "recheck", "save_certificate"]
