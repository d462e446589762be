import java.io.PrintWriter;
import java.io.StringReader;
import java.nio.file.*;
import java.util.*;
import org.semanticweb.elk.loading.AbstractAxiomLoader;
import org.semanticweb.elk.loading.AxiomLoader;
import org.semanticweb.elk.owl.interfaces.*;
import org.semanticweb.elk.owl.iris.ElkPrefix;
import org.semanticweb.elk.owl.parsing.Owl2ParserAxiomProcessor;
import org.semanticweb.elk.owl.parsing.javacc.Owl2FunctionalStyleParserFactory;
import org.semanticweb.elk.owl.visitors.ElkAxiomProcessor;
import org.semanticweb.elk.reasoner.*;
import org.semanticweb.elk.reasoner.config.ReasonerConfiguration;
import org.semanticweb.elk.reasoner.stages.SimpleStageExecutor;
import org.semanticweb.elk.reasoner.taxonomy.model.Taxonomy;

/**
 * Follows changes with ELK 0.4.3 in incremental mode. Arguments: ONTOLOGY CHANGES THREADS PAIRS.
 * Prints the milliseconds of the first load and of each commit, without parsing the commit, and
 * writes the last hierarchy to PAIRS as `surnia classify --all --format tsv` would.
 */
public class IncrementalElk {
    public static void main(String[] arguments) throws Exception {
        org.apache.log4j.Logger.getRootLogger().setLevel(org.apache.log4j.Level.OFF);
        var configuration = ReasonerConfiguration.getConfiguration();
        configuration.setParameter(ReasonerConfiguration.NUM_OF_WORKING_THREADS, arguments[2]);
        configuration.setParameter(ReasonerConfiguration.INCREMENTAL_MODE_ALLOWED, "true");
        long started = System.nanoTime();
        String text = Files.readString(Path.of(arguments[0]));
        String head = text.substring(0, text.indexOf("Ontology(")) + "Ontology(\n";
        Reasoner reasoner = new ReasonerFactory()
                .createReasoner(loader(parse(text), List.of()), new SimpleStageExecutor(), configuration);
        reasoner.getTaxonomy();
        System.out.println((System.nanoTime() - started) / 1e6);

        StringBuilder added = new StringBuilder(), removed = new StringBuilder();
        for (String line : Files.readAllLines(Path.of(arguments[1]))) {
            if (!line.equals("commit")) {
                (line.startsWith("+") ? added : removed).append(line.substring(1)).append('\n');
                continue;
            }
            AxiomLoader commit = loader(parse(head + added + ")"), parse(head + removed + ")"));
            started = System.nanoTime();
            reasoner.registerAxiomLoader(commit);
            reasoner.getTaxonomy();
            System.out.println((System.nanoTime() - started) / 1e6);
            if (!reasoner.isIncrementalMode()) throw new IllegalStateException("ELK started afresh");
            added.setLength(0);
            removed.setLength(0);
        }
        try (var pairs = new PrintWriter(Files.newBufferedWriter(Path.of(arguments[3])))) {
            write(reasoner.getTaxonomy(), pairs);
        }
        reasoner.shutdown();
    }

    static List<ElkAxiom> parse(String text) throws Exception {
        List<ElkAxiom> axioms = new ArrayList<>();
        new Owl2FunctionalStyleParserFactory().getParser(new StringReader(text)).accept(new Owl2ParserAxiomProcessor() {
            public void visit(ElkAxiom axiom) { axioms.add(axiom); }
            public void visit(ElkPrefix prefix) {}
            public void finish() {}
        });
        return axioms;
    }

    static AxiomLoader loader(List<ElkAxiom> added, List<ElkAxiom> removed) {
        return new AbstractAxiomLoader() {
            boolean finished;

            public void load(ElkAxiomProcessor insert, ElkAxiomProcessor delete) {
                added.forEach(insert::visit);
                removed.forEach(delete::visit);
                finished = true;
            }

            public boolean isLoadingFinished() { return finished; }
        };
    }

    static void write(Taxonomy<ElkClass> taxonomy, PrintWriter pairs) {
        String owl = "http://www.w3.org/2002/07/owl#";
        for (var node : taxonomy.getNodes()) {
            Set<String> over = new HashSet<>(Set.of(owl + "Nothing"));
            if (node != taxonomy.getBottomNode()) {
                over = names(node.getMembers());
                for (var higher : node.getAllSuperNodes()) over.addAll(names(higher.getMembers()));
            }
            for (String below : names(node.getMembers()))
                for (String above : over)
                    if (!below.equals(above) && !below.startsWith(owl) && !above.equals(owl + "Thing"))
                        pairs.println(below + "\t" + above);
        }
    }

    static Set<String> names(Set<ElkClass> classes) {
        Set<String> names = new HashSet<>();
        for (ElkClass member : classes) names.add(member.getIri().getFullIriAsString());
        return names;
    }
}
