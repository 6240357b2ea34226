import pytest


@pytest.fixture
def ignoring(repo):
    repo.write(".gitignore", "ignored/\n.env*\n*.db\nlocal.py\n")
    repo.commit()
