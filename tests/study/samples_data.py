from core.study import inspection

SAMPLES = {
    inspection.summary: lambda study: [(study.table().columns[0].name,)],
    inspection.gap_rows: lambda study: [(None,)],
}
