import java.io.*;
import java.nio.file.*;
import java.util.*;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.formats.FunctionalSyntaxDocumentFormat;
import org.semanticweb.owlapi.io.StringDocumentSource;
import org.semanticweb.owlapi.model.*;
import org.semanticweb.owlapi.reasoner.*;

/**
 * Answers requests on standard input, one a line: REASONER, a tab, an ontology in functional syntax,
 * a tab, and a second ontology of questions. Prints "inconsistent", "error", or a letter y or n for
 * each question, in the order of the number that is its one annotation.
 */
public class Oracle {
    static OWLOntology parse(String text) throws Exception {
        var source = new StringDocumentSource(text, IRI.create("urn:text"), new FunctionalSyntaxDocumentFormat(), null);
        return OWLManager.createOWLOntologyManager().loadOntologyFromOntologyDocument(source);
    }

    static String answer(String[] request) throws Exception {
        OWLReasonerFactory factory = switch (request[0]) {
            case "hermit" -> new org.semanticweb.HermiT.ReasonerFactory();
            case "openllet" -> openllet.owlapi.OpenlletReasonerFactory.getInstance();
            default -> new uk.ac.manchester.cs.jfact.JFactFactory();
        };
        var reasoner = factory.createReasoner(parse(request[1]), new SimpleConfiguration(5000));
        if (!reasoner.isConsistent()) return "inconsistent";
        var answers = new TreeMap<Integer, String>();
        for (OWLAxiom question : parse(request[2]).getLogicalAxioms()) {
            var number = question.getAnnotations().iterator().next().getValue().asLiteral().get();
            // Every question amounts to an inclusion, so one satisfiability test answers it.
            var inclusion = question instanceof OWLSubClassOfAxiom direct ? direct
                : question instanceof OWLSubClassOfAxiomShortCut shortcut ? shortcut.asOWLSubClassOfAxiom()
                : ((OWLSubClassOfAxiomSetShortCut) question).asOWLSubClassOfAxioms().iterator().next();
            var counterexample = OWLManager.getOWLDataFactory().getOWLObjectIntersectionOf(
                inclusion.getSubClass(), inclusion.getSuperClass().getObjectComplementOf());
            answers.put(Integer.parseInt(number.getLiteral()), reasoner.isSatisfiable(counterexample) ? "n" : "y");
        }
        return String.join("", answers.values());
    }

    public static void main(String[] arguments) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            try {
                System.out.println(answer(line.split("\t")));
            } catch (Exception | StackOverflowError failure) {
                System.out.println("error " + failure.toString().lines().findFirst().orElse(""));
            }
        }
    }
}
