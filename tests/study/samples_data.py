from core.study import inspection

SAMPLES = {
    inspection.summary: lambda study: [(study.table().columns[0].name,)],
    inspection.bins: lambda study: [(study.prepared().schema.names[0], None, False)],
    inspection.ranked_bins: lambda study: [(2,)],
    inspection.rows_with_missing: lambda study: [(None,)],
}
