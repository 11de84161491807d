process READ_SHEET {
    label 'small'
    container { core.image }

    input:
    path 'sheet.csv'
    val core

    output:
    path 'samples.json', emit: samples

    script:
    """
    sv-weave pipeline read-sheet sheet.csv --out samples.json
    """

    stub:
    """
    sv-weave pipeline read-sheet sheet.csv --out samples.json
    """
}
