"""Seeded synthetic data with known answers: hospital admissions, a death register and death certificates."""
