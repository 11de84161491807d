include { quote } from './shell'

process INSPECT_ALIGNMENT {
    tag { meta.id }
    label 'process_single'
    container { core.image }

    input:
    tuple val(meta), path('given')
    tuple path('reference.fa'), path('reference.fa.fai')
    val core

    output:
    tuple val(meta), stdout, emit: repairs

    script:
    """
    sv-weave pipeline inspect given --sample ${quote(meta.name)} --fasta reference.fa
    """

    stub:
    """
    true
    """
}
