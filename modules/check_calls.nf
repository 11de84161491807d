include { quote } from './shell'

// Callers exit 0 after some failures, so each file must prove readable.
process CHECK_CALLS {
    tag { meta.id }
    label 'process_single'
    container { core.image }

    input:
    tuple val(meta), path(calls, stageAs: 'calls/*')
    val skip_failed
    val core

    output:
    tuple val(meta), stdout, emit: failed

    script:
    """
    sv-weave pipeline check-calls calls/* --sample ${quote(meta.name)} ${skip_failed ? '--skip-failed' : ''}
    """

    stub:
    """
    true
    """
}
