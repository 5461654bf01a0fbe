"""Test video, bundles and waiting."""
