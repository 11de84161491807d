include { flags } from './shell'

// A single part is the whole cohort.
process COHORT_PART {
    tag { "${part}/${parts}" }
    label 'process_medium'
    container { core.image }

    input:
    tuple val(part), val(parts)
    path 'fused'
    tuple path(fasta, stageAs: 'reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    tuple path(ped, stageAs: 'family.ped'), path(par, stageAs: 'par.bed')
    path previous, stageAs: 'previous.vcf.gz'
    val settings
    val core

    output:
    path 'cohort.*', optional: true, emit: whole
    path "part${part}.vcf.gz", optional: true, emit: part

    script:
    """
    sv-weave cohort fused ${parts == 1 ? '--out cohort.vcf.gz' : "--part ${part}/${parts} --out part${part}.vcf.gz"} --threads ${task.cpus} \\
        ${flags([fasta: fasta, ped: ped, par: par, previous: previous] + settings)} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch ${parts == 1 ? 'cohort.vcf.gz cohort.vcf.gz.tbi' : "part${part}.vcf.gz"}
    """
}
