process TIDDIT {
    tag { meta.id }
    label 'medium'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), val('tiddit'), path('tiddit.vcf.gz'), val("${task.container}"), emit: calls

    script:
    """
    rm -rf tiddit_tiddit
    tiddit --sv --skip_assembly --min_contig 1000 --threads ${task.cpus} ${task.ext.args ?: ''} \\
        --bam ${meta.id}.bam --ref reference.fa -o tiddit
    gzip -f tiddit.vcf
    rm -r tiddit_tiddit
    """

    stub:
    """
    touch tiddit.vcf.gz
    """
}
