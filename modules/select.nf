include { flags } from './shell'

process SELECT {
    label 'medium'
    container { core.image }

    input:
    path 'fused'
    val settings
    val core

    output:
    path 'targets.tsv', emit: targets
    path 'targets.md5', emit: checksum

    script:
    """
    sv-weave select fused --out targets.tsv ${flags(settings)} ${task.ext.args ?: ''}
    python3 -c 'import hashlib, sys; print(hashlib.md5(sys.stdin.buffer.read()).hexdigest())' < targets.tsv > targets.md5
    """

    stub:
    """
    touch targets.tsv targets.md5
    """
}
