include { condaVersion } from '../shell'

// BreakSeq2 looks for inserted sequences in a file named like the library, with .ins for .gff.
process BREAKSEQ2 {
    tag { meta.id }
    label 'process_medium'
    label 'caller'
    container 'quay.io/biocontainers/breakseq2:2.2--py27_2'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')
    tuple path('library.gff'), path(insertions, stageAs: 'library.ins')

    output:
    tuple val(meta), val('breakseq2'), path('breakseq2.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('breakseq2'), eval("${condaVersion('breakseq2')}"), emit: version

    script:
    """
    rm -rf scratch
    run_breakseq2.py --reference reference.fa --bams ${meta.id}.bam --sample ${meta.id} --bplib_gff library.gff \\
        --bwa "\$(command -v bwa)" --samtools "\$(command -v samtools)" --nthreads ${task.cpus} --work scratch ${task.ext.args ?: ''}
    mv scratch/breakseq.vcf.gz breakseq2.vcf.gz
    """

    stub:
    """
    touch breakseq2.vcf.gz
    """
}
