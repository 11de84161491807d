include { flags } from './shell'

process SELECT {
    label 'process_single'
    container { core.image }

    input:
    path 'fused'
    val settings
    val core

    output:
    path 'targets.tsv', emit: targets

    script:
    """
    sv-weave select fused --out targets.tsv ${flags(settings)} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch targets.tsv
    """
}
