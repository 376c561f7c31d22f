from core.study import inspection

SAMPLES = {
    inspection.summary: lambda study: [(study.table().columns[0].name,)],
    inspection.rows_with_missing: lambda study: [(None,)],
}
