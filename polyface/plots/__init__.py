"""Pictures. They need matplotlib, which the extra ``plot`` installs."""
