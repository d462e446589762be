import java.io.*;
import java.util.*;
import org.semanticweb.elk.loading.AbstractAxiomLoader;
import org.semanticweb.elk.owl.interfaces.ElkAxiom;
import org.semanticweb.elk.owl.iris.ElkPrefix;
import org.semanticweb.elk.owl.parsing.Owl2ParserAxiomProcessor;
import org.semanticweb.elk.owl.parsing.javacc.Owl2FunctionalStyleParserFactory;
import org.semanticweb.elk.owl.visitors.ElkAxiomProcessor;
import org.semanticweb.elk.reasoner.*;
import org.semanticweb.elk.reasoner.config.ReasonerConfiguration;
import org.semanticweb.elk.reasoner.stages.SimpleStageExecutor;

/**
 * Prints ELK 0.4.3's mean seconds for each file of a folder, parsed beforehand: for a whole run, and
 * for its realization alone. Each is the best of ten passes in one JVM.
 */
public class ElkSamples {
    static class Parsed extends ArrayList<ElkAxiom> implements Owl2ParserAxiomProcessor {
        public void visit(ElkAxiom axiom) { add(axiom); }
        public void visit(ElkPrefix prefix) {}
        public void finish() {}
    }

    static class Loader extends AbstractAxiomLoader {
        final Iterator<ElkAxiom> axioms;
        Loader(Parsed parsed) { axioms = parsed.iterator(); }
        public void load(ElkAxiomProcessor add, ElkAxiomProcessor remove) { axioms.forEachRemaining(add::visit); }
        public boolean isLoadingFinished() { return !axioms.hasNext(); }
    }

    public static void main(String[] arguments) throws Exception {
        org.apache.log4j.Logger.getRootLogger().setLevel(org.apache.log4j.Level.OFF);
        List<Parsed> samples = new ArrayList<>();
        for (File file : new File(arguments[0]).listFiles()) {
            try (var text = new FileInputStream(file)) {
                var parsed = new Parsed();
                new Owl2FunctionalStyleParserFactory().getParser(text).accept(parsed);
                samples.add(parsed);
            }
        }
        var configuration = ReasonerConfiguration.getConfiguration();
        configuration.setParameter(ReasonerConfiguration.NUM_OF_WORKING_THREADS, "1");
        configuration.setParameter(ReasonerConfiguration.INCREMENTAL_MODE_ALLOWED, "false");
        long bestRun = Long.MAX_VALUE, bestRealization = Long.MAX_VALUE;
        for (int pass = 0; pass < 10; pass++) {
            long run = 0, realization = 0;
            for (Parsed sample : samples) {
                long started = System.nanoTime();
                Reasoner reasoner = new ReasonerFactory().createReasoner(new Loader(sample), new SimpleStageExecutor(), configuration);
                reasoner.getAllClasses();
                long loaded = System.nanoTime();
                reasoner.getInstanceTaxonomy();
                long realized = System.nanoTime();
                reasoner.shutdown();
                run += realized - started;
                realization += realized - loaded;
            }
            bestRun = Math.min(bestRun, run);
            bestRealization = Math.min(bestRealization, realization);
        }
        System.out.println(bestRun / 1e9 / samples.size() + " " + bestRealization / 1e9 / samples.size());
    }
}
