// The test profile's input.
process SIMULATE {
    label 'small'
    container { core.image }

    input:
    path code, stageAs: 'simulation/*'
    val kind
    val core

    output:
    path 'data', emit: folder

    script:
    """
    python3 -m simulation ${kind} data
    """

    stub:
    """
    python3 -m simulation ${kind} data
    """
}
