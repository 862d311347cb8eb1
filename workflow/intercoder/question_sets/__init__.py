"""Generates, audits and refines multiple-choice question sets."""
