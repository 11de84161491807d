// Later tasks stage one folder, however many samples there are and whatever their names.
process GATHER {
    label 'process_single'
    container { core.image }

    input:
    path batches, stageAs: 'batch?'
    val core

    output:
    path 'fused', emit: folder

    script:
    """
    mkdir -p fused
    for batch in batch*; do cp \$batch/* fused; done
    """

    stub:
    """
    mkdir fused
    """
}
