include { flags } from './shell'

process READ_SHEET {
    label 'process_single'
    container { core.image }

    input:
    path 'sheet.csv'
    path ped, stageAs: 'family.ped'
    val core

    output:
    path 'samples.json', emit: samples

    script:
    """
    sv-weave pipeline read-sheet sheet.csv --out samples.json ${flags([ped: ped])}
    """

    stub:
    """
    sv-weave pipeline read-sheet sheet.csv --out samples.json ${flags([ped: ped])}
    """
}
