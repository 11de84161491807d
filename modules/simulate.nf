// The test profile's input.
process SIMULATE {
    label 'process_single'
    container { core.image }

    input:
    val kind
    val core

    output:
    path 'data', emit: folder

    script:
    """
    sv-weave simulate ${kind} --outdir data
    """

    stub:
    """
    sv-weave simulate ${kind} --outdir data
    """
}
