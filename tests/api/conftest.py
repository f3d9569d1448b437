from tests.service.conftest import dataset_id, lab, postgres, service, table  # noqa: F401
